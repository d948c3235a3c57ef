package alerts

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"readback/devices"
	"readback/internal/config"
	"readback/internal/plaintext"
	"readback/internal/words"
)

const (
	requestTimeout = 10 * time.Second
	// maxNtfyText stays under the 4096 bytes above which ntfy makes a message an attachment.
	maxNtfyText = 3900
)

// The priorities of ntfy, on its scale from 1 to 5.
const (
	priorityLow = iota + 2
	priorityNormal
	priorityHigh
	priorityUrgent
)

// errRejected marks a message that would be refused again, and so must not block those behind it.
var errRejected = errors.New("the service rejects the message")

// heading is how an alert's kind shows on a phone.
type heading struct {
	english, chinese string
	priority         int
}

var headings = map[devices.AlertKind]heading{
	devices.AlertAlarm:     {"Alarm", "警报", priorityUrgent},
	devices.AlertShutOff:   {"Shut-off not verified", "关闭未确认", priorityUrgent},
	devices.AlertTrip:      {"Safety trip", "安全保护动作", priorityUrgent},
	devices.AlertInterlock: {"Interlock not confirmed", "联锁未确认", priorityUrgent},
	devices.AlertEStop:     {"Emergency stop", "紧急停止", priorityHigh},
	devices.AlertApproval:  {"Approval needed", "需要批准", priorityHigh},
	devices.AlertLockout:   {"Device locked out", "设备已停用", priorityHigh},
	devices.AlertSilent:    {"Device gone silent", "设备没有回应", priorityHigh},
	devices.AlertStorage:   {"Storage is broken", "存储故障", priorityHigh},
	devices.AlertRival:     {"Two gateways", "有两个网关", priorityHigh},
	devices.AlertOneShot:   {"Pulse or dose not verified", "动作未确认", priorityHigh},
	devices.AlertTimer:     {"Device timer not armed", "设备定时器未确认", priorityHigh},
	devices.AlertBattery:   {"Low battery", "电量不足", priorityNormal},
}

func headingOf(kind devices.AlertKind) heading {
	return cmp.Or(headings[kind], heading{"Notice", "通知", priorityNormal})
}

func urgent(kind devices.AlertKind) bool { return headingOf(kind).priority == priorityUrgent }

// message is a webhook's body.
type message struct {
	devices.Alert
	Title string `json:"title"`
	// Link opens the dashboard at what the alert is about. It signs nobody in.
	Link string `json:"link"`
}

func (c *courier) send(ctx context.Context, alert devices.Alert) error {
	speaker, h := words.Speaker{Language: c.hub.Config().House.Language}, headingOf(alert.Kind)
	title, priority, tag := speaker.Say(h.english, h.chinese), h.priority, "warning"
	switch {
	case alert.Cleared && alert.Kind == devices.AlertAlarm:
		title, priority = speaker.Say("Alarm acknowledged", "警报已确认"), priorityNormal
	case alert.Cleared:
		title, priority, tag = speaker.Say("All clear: {1}", "已解除：{1}", title), priorityLow, "white_check_mark"
	}
	header := http.Header{}
	if c.service.Token != "" {
		header.Set("Authorization", "Bearer "+c.service.Token)
	}
	if c.service.Type == config.Webhook {
		body, err := json.Marshal(message{alert, title, c.link(alert)})
		if err != nil {
			return fmt.Errorf("%w: %w", errRejected, err)
		}
		header.Set("Content-Type", "application/json")
		header.Set("Idempotency-Key", hash(fmt.Sprint(alert.ID, alert.Cleared, alert.Time.UnixNano())))
		return c.request(ctx, http.MethodPost, c.service.URL, header, body)
	}
	// What users or models wrote goes in the body, never in a header.
	header.Set("Content-Type", "text/plain; charset=utf-8")
	header.Set("Title", mime.BEncoding.Encode("UTF-8", title))
	header.Set("Priority", strconv.Itoa(priority))
	header.Set("Tags", tag)
	header.Set("Click", c.link(alert))
	return c.request(ctx, http.MethodPost, c.service.URL, header, []byte(c.ntfyText(alert)))
}

// ntfyText says when a late alert happened, since the phone shows only when it came.
func (c *courier) ntfyText(alert devices.Alert) string {
	text := plaintext.Shorten(cmp.Or(alert.Say, alert.Message), maxNtfyText) // one that an older version stored has no Say
	if now, _ := c.hub.Engine.Now(); now.Sub(alert.Time) > time.Minute {
		speaker := words.Speaker{Language: c.hub.Config().House.Language}
		text += alert.Time.In(now.Location()).Format(speaker.Say(" (at 15:04 on 2 Jan)", "（1月2日15:04）"))
	}
	return text
}

func (c *courier) link(alert devices.Alert) string {
	link := strings.TrimRight(cmp.Or(c.hub.Config().HTTP.PublicURL, c.opts.Dashboard), "/") + "/"
	switch {
	case alert.Kind == devices.AlertApproval && !alert.Cleared:
		return link + "#approval=" + url.QueryEscape(alert.Write)
	case alert.Write != "":
		return link + "#write=" + url.QueryEscape(alert.Write)
	}
	return link
}

// request returns errors that do not repeat the address, which is a secret.
func (s *Sender) request(ctx context.Context, method, address string, header http.Header, body []byte) error {
	req, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return errors.New("the url is not valid")
	}
	req.Header = header
	resp, err := s.client.Do(req)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	} else if err != nil {
		return err
	}
	_, _ = io.CopyN(io.Discard, resp.Body, 64<<10) // only so that the connection can be used again
	_ = resp.Body.Close()
	switch status := resp.StatusCode; {
	case status < http.StatusMultipleChoices:
		return nil
	case status == http.StatusBadRequest, status == http.StatusRequestEntityTooLarge, status == http.StatusUnprocessableEntity:
		return fmt.Errorf("%w with HTTP %d", errRejected, status)
	default:
		return fmt.Errorf("the service answered with HTTP %d", status)
	}
}
