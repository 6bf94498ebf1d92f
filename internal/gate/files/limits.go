package files

// maxPath bounds the lookups that one value costs.
// Limit (bytes): a path that a profile's rule can pass. Past it: it needs review.
const maxPath = 4096
