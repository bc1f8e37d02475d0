package e2e

import (
	_ "modernc.org/sqlite"
)

// This file reaches behind the commands, to a user's files and daemon.

// unlimitedSettings lets mail flow, and hides no second copy in the duplicate window.
const unlimitedSettings = "message_rate_limit_per_minute = 0\nduplicate_window_seconds = 0\n"
