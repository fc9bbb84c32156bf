export const scenesRequests = {} as const;
