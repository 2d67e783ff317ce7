import { featureMessages } from "../../../messages";
import { en } from "./en";

export const m = featureMessages("machines", en);
