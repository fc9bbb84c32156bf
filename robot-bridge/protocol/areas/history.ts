export const historyRequests = {} as const;
