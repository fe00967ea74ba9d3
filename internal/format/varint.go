package format

import "encoding/binary"

// AppendNumbers appends numbers, none negative, to a [Record]'s body as unsigned LEB128
// varints.
func AppendNumbers(body []byte, numbers ...int) []byte {
	for _, n := range numbers {
		body = binary.AppendUvarint(body, uint64(n))
	}
	return body
}

// AppendString appends the length of s as a varint, and then its bytes.
func AppendString[S string | []byte](body []byte, s S) []byte {
	return append(AppendNumbers(body, len(s)), s...)
}

// Decoder reads what AppendNumbers and AppendString wrote. After a fault it returns zeros,
// so a caller checks once, with [Decoder.Done].
type Decoder struct {
	body   []byte // what is not read yet
	failed bool
}

// NewDecoder returns a decoder of body.
func NewDecoder(body []byte) *Decoder { return &Decoder{body: body} }

// Require records a fault unless ok.
func (d *Decoder) Require(ok bool) {
	if !ok {
		d.failed = true
	}
}

// Left returns the number of bytes not yet read. It bounds any count that the body claims.
func (d *Decoder) Left() int { return len(d.body) }

// Failed reports whether there has been a fault.
func (d *Decoder) Failed() bool { return d.failed }

// Done reports whether the whole body was read without a fault.
func (d *Decoder) Done() bool { return !d.failed && len(d.body) == 0 }

// Number reads a number. One above most is a fault.
func (d *Decoder) Number(most int) int {
	n, size := binary.Uvarint(d.body)
	d.Require(size > 0 && most >= 0 && n <= uint64(most))
	if d.failed {
		return 0
	}
	d.body = d.body[size:]
	return int(n)
}

// Bytes reads a string. The result is a part of the body.
func (d *Decoder) Bytes() []byte {
	n := d.Number(len(d.body))
	d.Require(n <= len(d.body)) // the body is now shorter by the length's own bytes
	if d.failed {
		return nil
	}
	s := d.body[:n]
	d.body = d.body[n:]
	return s
}
