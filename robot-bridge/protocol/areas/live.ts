export const liveRequests = {} as const;
