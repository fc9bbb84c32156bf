export const robotsRequests = {} as const;
