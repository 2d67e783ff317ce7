// schema.d.ts is generated from the server's OpenAPI document by `make types`.
import type { components } from "./schema";

export type Schemas = components["schemas"];
export type Topic = Schemas["Topic"];

export type Finding = Schemas["Finding"];
export type Problem = Schemas["Problem"];
export type Usage = Schemas["Usage"];
