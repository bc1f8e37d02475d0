package mailbox

import (
	"context"

	"agentmail/daemon/api"
)

// SlotResult is a slot, or else who holds it.
type SlotResult struct {
	Granted   *Reservation `json:"granted"`
	Conflicts []Conflict   `json:"conflicts"`
}

// A SlotName names a build slot.
type SlotName struct {
	Slot string `json:"slot" is:"required,label"`
}

// SlotTerms are the arguments of acquire_build_slot.
type SlotTerms struct {
	Terms
	SlotName
}

// SlotArgs are those of release_build_slot.
type SlotArgs struct {
	By
	SlotName
}

// SlotRenewal is the arguments of renew_build_slot.
type SlotRenewal struct {
	SlotArgs
	Extension
}

// AcquireSlot is acquire_build_slot.
func (c Client) AcquireSlot(ctx context.Context, a SlotTerms) (SlotResult, error) {
	s, err := c.asAgent(ctx, a.By)
	if err != nil {
		return SlotResult{}, err
	}
	req := a.request(s, api.BuildSlot)
	req.Key = a.Slot
	got, err := ask(s, api.Acquire, req)
	result := SlotResult{Conflicts: conflictsOf(got, a.Slot)}
	if got.Ready() {
		result.Granted = &ReservationsOf(*got.Claim)[0]
	}
	return result, err
}

// RenewSlot is renew_build_slot.
func (c Client) RenewSlot(ctx context.Context, a SlotRenewal) (Renewed, error) {
	renewed, err := c.Renew(ctx, RenewArgs{WhichArgs{By: a.By, slot: a.Slot}, a.Extension})
	if err == nil && renewed.Count == 0 {
		err = api.Errorf(api.NotFound, "%s does not hold the slot %q, which may have expired; acquire it again", a.Agent, a.Slot)
	}
	return renewed, err
}

// ReleaseSlot is release_build_slot.
func (c Client) ReleaseSlot(ctx context.Context, a SlotArgs) (Released, error) {
	return c.Release(ctx, WhichArgs{By: a.By, slot: a.Slot})
}
