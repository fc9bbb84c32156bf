import type { FromSearch, ToSearch } from "../../extension/protocol/search";
import { connectHost } from "../shared/host";

export const host = connectHost<ToSearch, FromSearch, { chosen: number }>();
