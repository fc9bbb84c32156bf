export type CallContext = object;
