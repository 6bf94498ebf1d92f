package files

// maxPath bounds the lookups that one value costs.
// Limit (bytes): a path that a profile's rule can pass. Past it: it needs review.
const maxPath = 4096

// maxHeld bounds the search of a folder for protected files.
// Limit: files in a folder that a profile's rule lets a call move. Past it: it needs review.
const maxHeld = 2000
