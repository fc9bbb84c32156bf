import { readTrace as read } from "../trace/reader";
import type { Handler } from "./handler";

export const readTrace: Handler<"readTrace"> = ({ trace }) => read(trace);
