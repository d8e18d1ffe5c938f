package login

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/crypto/bcrypt"

	"skep/conf"
)

// The files of users and groups are read at each login, so an edit counts at once.

func readLines(path string) ([]string, error) {
	data, err := os.ReadFile(path)
	return slices.Collect(strings.Lines(strings.TrimPrefix(string(data), "\ufeff"))), err
}

// readEntries calls take for each line of the form name:value.
func readEntries(path string, take func(name, value string) error) error {
	lines, err := readLines(path)
	for i, line := range lines {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		name, value, ok := strings.Cut(line, ":")
		if !ok {
			return fmt.Errorf("%s, line %d: there is no colon after the name", path, i+1)
		}
		if err := take(strings.TrimSpace(name), strings.TrimSpace(value)); err != nil {
			return fmt.Errorf("%s, line %d: %w", path, i+1, err)
		}
	}
	return err
}

// users holds the hash of each user's password.
type users map[string][]byte

func readUsers(path string) (users, error) {
	all := users{}
	return all, readEntries(path, func(name, hash string) error {
		if _, err := bcrypt.Cost([]byte(hash)); err != nil {
			return errors.New("the password is not hashed with bcrypt; set it with thriftserver passwd")
		} else if all[name] != nil {
			return fmt.Errorf("%s is listed twice", name)
		}
		all[name] = []byte(hash)
		return nil
	})
}

func (u users) check(user, password string) error {
	hash, known := u[user]
	if !known {
		// Takes as long as for a real user, so that the time does not tell who exists.
		for _, other := range u {
			_ = bcrypt.CompareHashAndPassword(other, []byte(password))
			break
		}
		return wrong("there is no such user")
	}
	if bcrypt.CompareHashAndPassword(hash, []byte(password)) != nil {
		return wrong("the password is wrong")
	}
	return nil
}

// SetPassword adds a user to a file of users, or changes the password. The file is replaced in one step.
func SetPassword(path, user, password string) error {
	if checkName(user) != nil || strings.ContainsAny(user, ":#") || user != strings.TrimSpace(user) {
		return fmt.Errorf("%q cannot name a user: leave out colons, # and outer spaces", user)
	} else if password == "" {
		return errors.New("the password is empty")
	}
	hash, err := bcrypt.GenerateFromPassword([]byte(password), bcrypt.DefaultCost)
	if err != nil {
		return err
	}
	lines, err := readLines(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var text strings.Builder
	for _, line := range lines {
		if name, _, _ := strings.Cut(line, ":"); strings.TrimSpace(name) != user {
			text.WriteString(strings.TrimRight(line, "\r\n") + "\n")
		}
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".users")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = fmt.Fprintf(draft, "%s%s:%s\n", &text, user, hash)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}

func (g *Gate) filedGroups(user string) (groups []string, err error) {
	path := g.settings.Get(conf.GroupFile)
	if path == "" {
		return nil, nil
	}
	err = readEntries(path, func(group, members string) error {
		if slices.Contains(strings.FieldsFunc(members, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }), user) {
			groups = append(groups, group)
		}
		return nil
	})
	return groups, err
}
