package scrub

import (
	"slices"
	"strings"
)

// A rank is how strongly a name says that its value is a secret.
type rank int

const (
	harmless rank = iota
	// doubtful is a bare "key", or something about a secret, as in token_id. Only a random value counts.
	doubtful
	// vague is a bare "token", or the key of something that we do not know. A plain word does not count.
	vague
	credential
	// password is chosen by a person, and so may look like anything.
	password
	passphrase
)

func (r rank) kind() string {
	if r >= password {
		return "password"
	}
	return "credential"
}

// A vocabulary is lower-case words, with a space before and after each.
type vocabulary string

func (v vocabulary) has(word string) bool {
	return word != "" && !strings.Contains(word, " ") && strings.Contains(string(v), " "+word+" ")
}

func (v vocabulary) hasAny(words []string) bool { return slices.ContainsFunc(words, v.has) }

const (
	secretKeys vocabulary = " api access account private priv secret signing license licence master encryption auth app client consumer" +
		" subscription deploy admin service shared session hmac jwt ssh webhook "
	ordinaryKeys vocabulary = " primary foreign unique composite cache sort partition row range hash map index lookup group object public pub" +
		" idempotency routing dedup dedupe project thread hot short cursor context ctx storage translation parent host "
	ordinaryTokens vocabulary = " next prev previous current cur last first start end page continuation cancel cancellation design eos bos pad unk "
	ordinaryPasses vocabulary = " first second third last next single multi one two render compiler lint test tests by high low must should "
	// aboutSecrets, after a secret's word, make the name that of something else.
	aboutSecrets vocabulary = " file files filename path dir url uri endpoint name names id ids ref arn type kind format len length size count" +
		" limit budget usage min max ttl timeout expiry expires expiration lifetime age at time seconds ms days policy required enabled" +
		" disabled field label prompt placeholder hint error err message msg header prefix suffix pattern regex var variable stdin" +
		" pos offset method strength algorithm" +
		" go py js ts tsx rs rb java c h sh md txt json yaml yml toml html "
	// maybeAbout may do so, as in password_manager, or may say whose secret it is.
	maybeAbout vocabulary = " env index version mode provider manager store helper source reset bucket user username "
	// questions, before it, make the name that of a number or a yes or no.
	questions vocabulary = " max min num is has use needs no show hide allow require "
)

func isLower(c byte) bool  { return c >= 'a' && c <= 'z' }
func isUpper(c byte) bool  { return c >= 'A' && c <= 'Z' }
func isDigit(c byte) bool  { return c >= '0' && c <= '9' }
func isLetter(c byte) bool { return isLower(c) || isUpper(c) }

// wordsOf splits a name in any case style into lower-case words and numbers.
func wordsOf(name string) (words []string) {
	for start := 0; start < len(name); {
		end := start + 1
		if isLetter(name[start]) || isDigit(name[start]) {
			for end < len(name) && continuesWord(name, end) {
				end++
			}
			words = append(words, strings.ToLower(name[start:end]))
		}
		start = end
	}
	return words
}

func continuesWord(name string, i int) bool {
	before, c := name[i-1], name[i]
	if isUpper(c) { // the K of APIKey starts a word
		return isUpper(before) && (i+1 == len(name) || !isLower(name[i+1]))
	}
	return isDigit(c) && isDigit(before) || isLower(c) && isLetter(before)
}

// rankOf judges a name by its words. What follows the telling word, such as
// "production", changes nothing unless it names something else, such as "file".
func rankOf(words []string) (best rank) {
	for i, word := range words {
		before := ""
		if i > 0 {
			before = words[i-1]
		}
		r := rankOfWord(before, word)
		switch after := words[i+1:]; {
		case r == harmless:
		case aboutSecrets.hasAny(after) || questions.has(words[0]) || word == "auth" && len(after) > 0:
			r = doubtful
		case maybeAbout.hasAny(after):
			r = min(r, vague)
		}
		best = max(best, r)
	}
	return best
}

func rankOfWord(before, word string) rank {
	// In PGPASSWORD and apikey, nothing marks where the telling word starts.
	ends := func(endings ...string) bool {
		for _, ending := range endings {
			if start, found := strings.CutSuffix(word, ending); found {
				if start != "" {
					before = start
				}
				return true
			}
		}
		return false
	}
	switch {
	case ends("passphrase", "mnemonic"), word == "phrase" && vocabulary(" pass seed recovery secret ").has(before):
		return passphrase
	case ends("password", "passwords", "passwd", "passcode", "requirepass", "dbpass", "sshpass"):
		return password
	case word == "pass" || word == "pwd" || word == "pw":
		return choose(before == "" || ordinaryPasses.has(before), vague, password)
	case ends("secret", "credential", "credentials"), word == "creds" || word == "psk" || word == "salt":
		return credential
	case ends("token"):
		return choose(ordinaryTokens.has(before), doubtful, choose(before == "", vague, credential))
	case word == "auth" || word == "authorization" || word == "secrets" || word == "tokens" || word == "pat" && before != "":
		return vague
	case ends("key", "keys"):
		switch {
		case secretKeys.has(before):
			return credential
		case ordinaryKeys.has(before) || !strings.HasPrefix(word, "key"):
			return harmless
		}
		return choose(before == "", doubtful, vague)
	}
	return harmless
}

func choose(when bool, then, otherwise rank) rank {
	if when {
		return then
	}
	return otherwise
}

// mayTell spares most names the splitting into words.
func mayTell(name string) bool {
	for i := 0; i+1 < len(name); i++ {
		var stems []string
		switch name[i] | 0x20 {
		case 'p':
			stems = []string{"pass", "pw", "pat", "psk", "phrase"}
		case 'a', 'c', 'k', 'm', 's', 't':
			stems = []string{"auth", "cred", "key", "mnemonic", "salt", "secret", "token"}
		}
		for _, stem := range stems {
			if stem[1] == name[i+1]|0x20 && strings.EqualFold(name[i:min(len(name), i+len(stem))], stem) {
				return true
			}
		}
	}
	return false
}
