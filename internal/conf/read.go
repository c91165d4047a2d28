package conf

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxIncludes bounds the files that one file pulls in, and so ends any cycle.
const maxIncludes = 100

// property is a <property> element, in its long form or its attribute form.
type property struct {
	XMLName xml.Name `xml:"property"`
	// Literal and Quoted are Bobbin's own; Hadoop ignores them. They mark a
	// value that is not expanded, and a name and value that are Go string
	// literals because XML cannot hold their bytes.
	Literal bool `xml:"literal,attr,omitempty"`
	Quoted  bool `xml:"quoted,attr,omitempty"`

	NameAttr  string `xml:"name,attr,omitempty"`
	ValueAttr string `xml:"value,attr,omitempty"`
	FinalAttr string `xml:"final,attr,omitempty"`

	Name    string   `xml:"name"`
	Value   string   `xml:"value"`
	Final   string   `xml:"final,omitempty"`
	Sources []string `xml:"source"`
}

// entry is a property that has been read.
type entry struct {
	name string
	setting
	final bool
}

// ReadFile adds the settings of one of Hadoop's XML files. They override
// earlier ones that are not final. On error c is unchanged.
func (c *Config) ReadFile(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("read configuration: %w", err)
	}
	return c.ReadXML(data, path)
}

// ReadXML is [Config.ReadFile] for a file that is already in memory.
func (c *Config) ReadXML(data []byte, path string) error {
	var p parser
	if err := p.parse(data, path); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, e := range p.entries {
		name := currentName(e.name)
		if !c.final[name] && (e.text != "" || e.literal) {
			c.settings[name] = e.setting
		}
		if e.final {
			c.final[name] = true
		}
	}
	return nil
}

// parser collects the properties of a file and of those that it includes.
type parser struct {
	entries  []entry
	includes int
}

func (p *parser) parse(data []byte, path string) error {
	d := NewXMLDecoder(data)
	sawElement := false
	for {
		token, err := d.Token()
		if errors.Is(err, io.EOF) {
			if sawElement {
				return nil
			}
			err = errors.New("no <configuration> element")
		}
		line, _ := d.InputPos()
		if start, ok := token.(xml.StartElement); ok {
			err = p.element(d, start, path, line, !sawElement)
			sawElement = true
		}
		if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
			return fmt.Errorf("%s:%d: malformed XML: %s", path, syntax.Line, syntax.Msg)
		} else if err != nil {
			return fmt.Errorf("%s:%d: %w", path, line, err)
		}
	}
}

// NewXMLDecoder returns a decoder that honours a byte order mark, or else the declared encoding.
func NewXMLDecoder(data []byte) *xml.Decoder {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // Neither transformer fails.
	d := xml.NewDecoder(bytes.NewReader(text))
	d.CharsetReader = func(label string, r io.Reader) (io.Reader, error) {
		if !bytes.Equal(text, data) {
			return r, nil
		}
		encoding, err := htmlindex.Get(label)
		if err != nil {
			return nil, err
		}
		return encoding.NewDecoder().Reader(r), nil
	}
	return d
}

// element handles an opening tag. Like Hadoop, it looks inside elements that it
// does not know, which is also how a fallback's properties are found.
func (p *parser) element(d *xml.Decoder, start xml.StartElement, path string, line int, isRoot bool) error {
	switch name := start.Name.Local; {
	case name == "property":
		var prop property
		if err := d.DecodeElement(&prop, &start); err != nil {
			return err
		}
		return p.add(prop, fmt.Sprintf("%s:%d", path, line))
	case name == "include":
		return p.include(d, start, path)
	case isRoot && name != "configuration":
		return fmt.Errorf("found <%s>, want <configuration>", name)
	case strings.EqualFold(name, "property"):
		return fmt.Errorf("found <%s>, want <property>", name)
	}
	return nil
}

func (p *parser) add(prop property, origin string) error {
	e := entry{
		name:    strings.TrimSpace(cmp.Or(prop.Name, prop.NameAttr)),
		setting: setting{text: cmp.Or(prop.Value, prop.ValueAttr), origin: origin, literal: prop.Literal},
		final:   strings.EqualFold(strings.TrimSpace(cmp.Or(prop.Final, prop.FinalAttr)), "true"),
	}
	if e.name == "" {
		return nil
	}
	if prop.Quoted {
		var nameErr, valueErr error
		e.name, nameErr = strconv.Unquote(e.name)
		e.text, valueErr = strconv.Unquote(e.text)
		if err := cmp.Or(nameErr, valueErr); err != nil {
			return fmt.Errorf("quoted property %s: %w", prop.Name, err)
		}
	}
	if len(prop.Sources) > 0 {
		e.origin = prop.Sources[0] + ", by way of " + origin
	}
	p.entries = append(p.entries, e)
	return nil
}

// include reads the file that an XInclude names. If there is none, it leaves d
// inside the element's fallback.
func (p *parser) include(d *xml.Decoder, start xml.StartElement, from string) error {
	var href string
	for _, attr := range start.Attr {
		if attr.Name.Local == "href" {
			href = attr.Value
		}
	}
	path := strings.TrimPrefix(href, "file:")
	if path == "" || strings.Contains(href, "://") && path == href {
		return fmt.Errorf("include %q: want the path of a local file", href)
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(from), path)
	}
	if p.includes++; p.includes > maxIncludes {
		return &includeLimitError{path}
	}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) && enterFallback(d) {
		return nil
	}
	if err == nil {
		err = p.parse(data, filepath.Clean(path))
	}
	if cycle, ok := errors.AsType[*includeLimitError](err); ok {
		return cycle // Without a hundred prefixes.
	} else if err != nil {
		return fmt.Errorf("include: %w", err)
	}
	return d.Skip()
}

type includeLimitError struct{ path string }

func (e *includeLimitError) Error() string {
	return fmt.Sprintf("more than %d includes; does %s include itself?", maxIncludes, e.path)
}

func enterFallback(d *xml.Decoder) bool {
	for {
		token, _ := d.Token()
		switch t := token.(type) {
		case xml.StartElement:
			return t.Name.Local == "fallback"
		case xml.EndElement, nil:
			return false
		}
	}
}
