import type { FromCompare, ToCompare } from "../../extension/protocol/compare";
import { connectHost } from "../shared/host";

export const host = connectHost<ToCompare, FromCompare, { row: number }>();
