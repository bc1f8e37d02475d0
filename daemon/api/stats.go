package api

import "time"

// GetStats works out how well the agents coordinate. Its cost grows with the period.
var GetStats = declare(Op[StatsRequest, Stats]{Name: "watch.stats", Remote: true, Dashboard: true})

// StatsRequest selects a project or product, or with none all.
type StatsRequest struct {
	Project ProjectRef `json:"project,omitzero"`
	// Period reaches back from now. Zero is all time.
	Period time.Duration `json:"period,omitzero"`
}

// Stats are the figures of a period. They leave out our own notices.
type Stats struct {
	Since    Time `json:"since,omitzero"`
	Now      Time `json:"now"`
	Messages int  `json:"messages"`
	// Acknowledgements has an entry for each importance, the most urgent first.
	Acknowledgements []AckStats `json:"acknowledgements"`
	// Read counts the copies that were marked read, of those that were accepted or expired.
	Read           Rate `json:"read"`
	ReadWithinHour Rate `json:"read_within_hour"`
	// Conflicts counts the attempts to claim paths that met another's claim.
	Conflicts Rate `json:"conflicts"`
	// Reservations is how long the path claims lasted that ended in the period.
	Reservations Spread `json:"reservation_length"`
	// Resolutions is how long the threads were open that were resolved in it.
	Resolutions Spread `json:"thread_resolution"`
}

// AckStats is how long recipients took to acknowledge, or reply to, mail that asked for it.
type AckStats struct {
	Importance Importance `json:"importance"`
	Asked      int        `json:"asked"`
	Spread
}

// A Rate is a part of a whole.
type Rate struct {
	Count int `json:"count"`
	Of    int `json:"of"`
	// Fraction is from 0 to 1, or null if Of is zero.
	Fraction *float64 `json:"rate"`
}

// A Spread sums up some lengths of time, in seconds. All are zero if Count is.
type Spread struct {
	Count  int     `json:"count"`
	Median float64 `json:"median_seconds"`
	Mean   float64 `json:"mean_seconds"`
	Max    float64 `json:"max_seconds"`
}
