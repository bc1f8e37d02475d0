package engine

import (
	"cmp"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/claims"
	"agentmail/daemon/internal/mail"
	"agentmail/daemon/internal/roster"
)

func importRecords(c *roster.Call, records api.Records) (result api.Imported, err error) {
	im := &roster.Importer{Call: c}
	tally := func(count *int, uid string, isNew bool, err error) {
		switch {
		case err != nil:
			result.Rejected = append(result.Rejected, api.Rejection{UID: uid, Reason: err.Error()})
		case isNew:
			*count++
		default:
			result.Known++
		}
	}
	for _, r := range records.Agents {
		if _, err := im.Profile(r); err != nil {
			tally(nil, cmp.Or(r.Name, r.Session, r.UID), false, err)
		}
	}
	for _, r := range records.Messages {
		isNew, err := mail.ImportMessage(im, r)
		tally(&result.Messages, r.UID, isNew, err)
	}
	for _, r := range records.Claims {
		isNew, err := claims.ImportClaim(im, r)
		tally(&result.Claims, r.UID, isNew, err)
	}
	mail.Settle(c)
	result.Agents = im.Made
	return result, nil
}
