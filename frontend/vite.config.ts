import { defineConfig } from "vite";

export default defineConfig({
  // Relative URLs: the server's <base> element places the page under any sub-path.
  base: "./",
  // The content security policy allows no data: URLs.
  build: { assetsInlineLimit: 0 },
});
