package kerberos

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/bobbin/bobbin/internal/conf"
)

// ShortName returns the user that hadoop.security.auth_to_local maps a principal to.
func ShortName(c *conf.Config, name string) (string, error) {
	p, err := loadProfile()
	if err != nil {
		return "", err
	}
	r, err := readRules(c, p.defaultRealm())
	if err != nil {
		return "", err
	}
	return r.user(parsePrincipal(name, ""))
}

// rules map principals to users. The first that applies decides.
type rules struct {
	list         []rule
	defaultRealm string
	strict       bool
}

// rule is DEFAULT, or RULE:[parts:format](match)s/from/to/g/L, of which all after the bracket is optional.
type rule struct {
	isDefault   bool
	parts       int
	format, to  string
	match, from *regexp.Regexp
	all, lower  bool
}

var (
	ruleSyntax = regexp.MustCompile(`^\s*(?:DEFAULT|RULE:\[(\d+):([^\]]*)\](\([^)]*\))?(s/([^/]*)/([^/]*)/(g)?)?)/?(L)?`)
	parameter  = regexp.MustCompile(`\$\d*`)
	// reference is what is special in one of Java's replacements.
	reference = regexp.MustCompile(`\\.|\$\d`)
)

func readRules(c *conf.Config, defaultRealm string) (rules, error) {
	r := rules{defaultRealm: defaultRealm, strict: keyRuleMechanism.Get(c) == "hadoop"}
	for rest := keyRules.Get(c); rest != ""; {
		m := ruleSyntax.FindStringSubmatch(rest)
		if m == nil {
			line, _, _ := strings.Cut(strings.TrimSpace(rest), "\n")
			return r, badRules(c, fmt.Errorf("want DEFAULT or RULE:[N:FORMAT](MATCH)s/FROM/TO/, and found %.80q", line))
		}
		parsed, err := parseRule(m)
		if err != nil {
			return r, badRules(c, fmt.Errorf("%s: %w", strings.TrimSpace(m[0]), err))
		}
		r.list, rest = append(r.list, parsed), rest[len(m[0]):]
	}
	return r, nil
}

func badRules(c *conf.Config, why error) error {
	return fault(BadConfiguration, "correct the rule", "%s, from %s: %v", keyRules.Name, c.Origin(keyRules.Name), why)
}

// parseRule takes a match of ruleSyntax.
func parseRule(m []string) (r rule, err error) {
	if m[1] == "" {
		return rule{isDefault: true}, nil
	}
	r = rule{format: m[2], all: m[7] != "", lower: m[8] != ""}
	var matchErr, fromErr error
	r.parts, err = strconv.Atoi(m[1])
	if m[3] != "" {
		r.match, matchErr = regexp.Compile("^" + m[3] + "$")
	}
	if m[4] != "" {
		r.from, fromErr = regexp.Compile(m[5])
	}
	r.to = reference.ReplaceAllStringFunc(m[6], func(special string) string {
		if special[0] == '$' {
			return "${" + special[1:] + "}"
		}
		return strings.ReplaceAll(special[1:], "$", "$$")
	})
	return r, errors.Join(err, matchErr, fromErr)
}

func (r rules) user(who principal) (string, error) {
	refuse := func(format string, args ...any) (string, error) {
		return "", fault(Refused, "give it a rule in "+keyRules.Name, "%s is no user: %s", who, fmt.Sprintf(format, args...))
	}
	fields := append([]string{who.realm}, strings.Split(who.name, "/")...)
	switch {
	case who.realm == "" && len(fields) == 2:
		return who.name, nil
	case len(fields) > 3 || strings.Contains(who.name, `\`):
		return refuse("Hadoop's rules take only NAME or NAME/HOST")
	}
	for _, rule := range r.list {
		user, applies, err := rule.apply(fields, r.defaultRealm)
		switch {
		case err != nil:
			return refuse("%v", err)
		case applies && (user == "" || r.strict && strings.ContainsAny(user, "/@")):
			return refuse("its rule gives %q", user)
		case applies:
			return user, nil
		}
	}
	if r.strict {
		return refuse("no rule applies, and krb5.conf's default realm is %q", r.defaultRealm)
	}
	return who.String(), nil
}

// apply takes a principal's realm, and then its parts.
func (r rule) apply(fields []string, defaultRealm string) (user string, applies bool, err error) {
	if r.isDefault {
		return fields[1], fields[0] == defaultRealm, nil
	}
	if r.parts != len(fields)-1 {
		return "", false, nil
	}
	user = parameter.ReplaceAllStringFunc(r.format, func(name string) string {
		if i, bad := strconv.Atoi(name[1:]); bad == nil && i < len(fields) {
			return fields[i]
		}
		err = fmt.Errorf("the format %q has %s, which it lacks", r.format, name)
		return ""
	})
	if err != nil || r.match != nil && !r.match.MatchString(user) {
		return "", false, err
	}
	user = r.substitute(user)
	if r.lower {
		user = strings.ToLower(user)
	}
	return user, true, nil
}

func (r rule) substitute(text string) string {
	if r.from == nil {
		return text
	}
	if r.all {
		return r.from.ReplaceAllString(text, r.to)
	}
	at := r.from.FindStringSubmatchIndex(text)
	if at == nil {
		return text
	}
	return text[:at[0]] + string(r.from.ExpandString(nil, r.to, text, at)) + text[at[1]:]
}
