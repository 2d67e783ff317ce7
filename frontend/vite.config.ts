import { defineConfig } from "vite";

export default defineConfig({
  // Relative URLs: the server's <base> element places the page under any sub-path.
  base: "./",
  build: {
    // The content security policy allows no data: URLs.
    assetsInlineLimit: 0,
    rolldownOptions: {
      output: {
        codeSplitting: {
          groups: [
            // The first page waits for the Chinese wording, and that wording imports these helpers.
            // If they were in the first page's file, each would wait for the other for ever.
            { name: "wording-helpers", test: /messages.(language|numbers|plural)\.ts$/ },
            // One file compresses better than the two dozen that the first page would be cut into.
            { name: "first-page", tags: ["$initial"] },
          ],
        },
      },
    },
  },
});
