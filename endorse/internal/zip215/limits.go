package zip215

// maxBatch is how many signatures share one batch equation. A longer batch is hardly
// faster, and one bad signature would send more good ones to be checked singly.
const maxBatch = 32
