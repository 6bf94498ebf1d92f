package project

// maxClones bounds a chain of local clones, which can be a circle.
// Limit: clones of local clones that are followed to their project. Past it: another project.
const maxClones = 4
