import type { FromChat, ToChat } from "../../extension/protocol/chat";
import { connectHost } from "../shared/host";

export const host = connectHost<ToChat, FromChat, { unsent: string }>();
