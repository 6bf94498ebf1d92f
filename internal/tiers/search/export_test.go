package search

// Fillers lets a rival in the quality benchmark drop the same words.
var Fillers = fillers
