package homekitsim

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"readback/devices"
	"readback/simulators"
)

const statusUnreachable, statusReadOnly, statusNotFound, statusInvalid = -70402, -70404, -70409, -70410

type entry struct {
	AID    int      `json:"aid"`
	IID    int      `json:"iid"`
	Value  *numeric `json:"value,omitempty"`
	Events *bool    `json:"ev,omitempty"`
	Status int      `json:"status,omitempty"`
}

// numeric is read from a number or a boolean, and always written as a number.
type numeric float64

func (n *numeric) UnmarshalJSON(data []byte) error {
	text := strings.NewReplacer("true", "1", "false", "0").Replace(string(data))
	return json.Unmarshal([]byte(text), (*float64)(n))
}

type entries struct {
	List []entry `json:"characteristics"`
	PID  int64   `json:"pid,omitempty"`
}

func (s *session) serve(in *bufio.Reader) {
	for {
		request, body, err := nextRequest(in)
		var asked entries
		if err != nil || (len(body) > 0 && json.Unmarshal(body, &asked) != nil) {
			return
		}
		switch request.Method + " " + request.URL.Path {
		case "GET /accessories":
			respond(s, http.StatusOK, s.host.describe())
		case "GET /characteristics":
			s.read(request.URL.Query().Get("id"))
		case "PUT /characteristics":
			s.write(asked)
		case "PUT /prepare":
			s.prepared = asked.PID
			respond(s, http.StatusOK, struct {
				Status int `json:"status"`
			}{})
		default:
			return
		}
	}
}

// respond sends in chunks, as many real accessories do, and ends its object with a comma, as some do.
func respond[T any](s *session, status int, body T) {
	data, _ := json.Marshal(body) // these types always encode
	data = append(data[:len(data)-1], ",}"...)
	s.send(fmt.Appendf(nil, "HTTP/1.1 %d %s\r\nContent-Type: application/hap+json\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n",
		status, http.StatusText(status), len(data), data))
}

func (s *session) respondWith(list []entry, hasBody bool) {
	switch {
	case slices.ContainsFunc(list, func(e entry) bool { return e.Status != 0 }):
		respond(s, http.StatusMultiStatus, entries{List: list})
	case hasBody:
		respond(s, http.StatusOK, entries{List: list})
	default:
		s.send([]byte("HTTP/1.1 204 No Content\r\n\r\n"))
	}
}

func (h *host) find(e entry) (*service, *characteristic) {
	services, _ := h.snapshot()
	for _, s := range services {
		for _, c := range s.Characteristics {
			if s.aid == e.AID && c.IID == e.IID {
				return s, c
			}
		}
	}
	return nil, nil
}

// deliver passes a request through the faults of the device that it is for, and then answers it.
func (s *session) deliver(to *service, list []entry, isCommand bool, handle func()) {
	if to == nil || to.body.Has(simulators.Offline) {
		for i, e := range list {
			if list[i] = (entry{AID: e.AID, IID: e.IID, Status: statusUnreachable}); to == nil {
				list[i].Status = statusNotFound
			}
		}
		s.respondWith(list, true)
		return
	}
	to.body.Receive(isCommand, func() {
		if handle(); to.body.Answers() {
			s.respondWith(list, !isCommand)
		}
	})
}

func (s *session) read(ids string) {
	var list []entry
	for id := range strings.SplitSeq(ids, ",") {
		var e entry
		_, _ = fmt.Sscanf(id, "%d.%d", &e.AID, &e.IID) // what is malformed is not found
		list = append(list, e)
	}
	to, _ := s.host.find(list[0])
	s.deliver(to, list, false, func() {
		for i, e := range list {
			if _, c := s.host.find(e); c == nil || c.get == nil {
				list[i].Status = statusNotFound
			} else {
				list[i].Value = new(numeric(c.get()))
			}
		}
	})
}

func (s *session) write(asked entries) {
	list := asked.List
	if len(list) == 0 || list[0].Events != nil {
		s.subscribe(list)
		return
	}
	timed := asked.PID != 0 && asked.PID == s.prepared
	s.prepared = 0
	to, _ := s.host.find(list[0])
	s.deliver(to, list, true, func() {
		set := devices.State{}
		for i, e := range list {
			list[i].Value = nil
			switch owner, c := s.host.find(e); {
			case owner != to || c.set == nil:
				list[i].Status = statusReadOnly
			case e.Value == nil || float64(*e.Value) < c.Min || float64(*e.Value) > c.Max || (slices.Contains(c.Perms, "tw") && !timed):
				list[i].Status = statusInvalid
			default:
				c.set(set, float64(*e.Value))
			}
		}
		to.apply(set)
	})
}

func (s *session) subscribe(list []entry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, e := range list {
		switch _, c := s.host.find(e); {
		case c == nil || c.get == nil || e.Events == nil:
			list[i].Status = statusNotFound
		case *e.Events:
			s.told[c] = c.get()
		default:
			delete(s.told, c)
		}
	}
	s.respondWith(list, false)
}

func (s *session) notify(of *service) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var news entries
	for _, c := range of.Characteristics {
		if last, subscribed := s.told[c]; subscribed && last != c.get() {
			s.told[c] = c.get()
			news.List = append(news.List, entry{AID: of.aid, IID: c.IID, Value: new(numeric(s.told[c]))})
		}
	}
	s.tell(news)
}

func (s *session) tell(news entries) {
	if len(news.List) > 0 {
		data, _ := json.Marshal(news) // this type always encodes
		s.send(fmt.Appendf(nil, "EVENT/1.0 200 OK\r\nContent-Type: application/hap+json\r\nContent-Length: %d\r\n\r\n%s", len(data), data))
	}
}

type accessory struct {
	AID      int        `json:"aid"`
	Services []*service `json:"services"`
}

type description struct {
	Accessories []accessory `json:"accessories"`
}

func (h *host) describe() (d description) {
	services, _ := h.snapshot()
	for _, s := range services {
		i := slices.IndexFunc(d.Accessories, func(a accessory) bool { return a.AID == s.aid })
		if i < 0 {
			i, d.Accessories = len(d.Accessories), append(d.Accessories, accessory{AID: s.aid})
		}
		d.Accessories[i].Services = append(d.Accessories[i].Services, s)
	}
	return d
}
