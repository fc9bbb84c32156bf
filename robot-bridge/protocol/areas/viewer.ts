export const viewerRequests = {} as const;
