//go:build stress

package e2e

import (
	"testing"

	"agentmail/daemon/api"
)

func TestStressTheMemoryOfTheLargestSend(t *testing.T) { sendWithinMemory(t, api.MaxAttachments) }
