package roster

// maxLosingSignatures is how many of a steward's signatures on children that were not
// adopted stay in the set, for each parent. They are the evidence of a rival; the bound
// keeps a dropped steward from filling every disk with them. It is part of the protocol.
// Limit: a steward's signatures on rival amendments of one charter. Past it: not kept.
const maxLosingSignatures = 2
