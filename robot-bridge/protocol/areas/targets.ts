export const targetsRequests = {} as const;
