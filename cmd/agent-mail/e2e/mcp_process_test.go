package e2e

// noAnswer is also the status of a command that was killed.
const noAnswer = -1
