package matter

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"readback/devices"
	"readback/drivers/internal/talk"
	mc "readback/internal/transport/matterconn"
)

// ackWait is how long a write waits to be refused. The acknowledgement proves nothing, and may come only after the move.
const ackWait = 500 * time.Millisecond

func (d *driver) Write(ctx context.Context, cmd devices.Command) error {
	conn, b, err := d.resolve(ctx)
	if err != nil {
		return talk.NotSent(err)
	}
	if len(cmd.Set) == 0 && cmd.Action == "" {
		return d.rearm(ctx, conn, b, cmd.Timer)
	}
	commands, err := d.encode(b, cmd)
	if err != nil {
		return talk.Unfit(err)
	}
	if d.mayStart(cmd) {
		err = d.checkStart(ctx, conn, b)
	}
	if err != nil {
		return talk.NotSent(err)
	}
	return d.send(ctx, conn, cmd, commands)
}

// mayStart is false for a stop, which goes out whatever is in doubt.
func (d *driver) mayStart(cmd devices.Command) bool {
	running, switches := d.device.Running(cmd.Set)
	return len(cmd.Set) > 0 && (running || !switches)
}

func (d *driver) isRisky() bool { return d.device.Risk == devices.Irreversible || d.device.Undecided }

func (d *driver) encode(b *binding, cmd devices.Command) ([]mc.Command, error) {
	if b.encode == nil {
		return nil, errors.New("it takes no commands")
	}
	for name := range cmd.Set {
		if name != d.device.Kind.Specs()[0].Name && !slices.Contains(b.writable, name) {
			return nil, fmt.Errorf("the Matter device has no %s; remove that from its properties", name)
		}
	}
	commands, err := b.encode(cmd)
	// A plain command waits in the socket of a frozen device, which obeys it whenever it thaws.
	// A timed one is sent only once the device has agreed to take it.
	for i := range commands {
		commands[i].Timed = commands[i].Timed || (d.isRisky() && d.mayStart(cmd))
	}
	return commands, err
}

// checkStart keeps a command out of the queues of a server that is frozen, or busy with a node that is.
func (d *driver) checkStart(ctx context.Context, conn *mc.Conn, b *binding) error {
	if err := conn.AwaitTurn(ctx, b.node.ID, d.isRisky()); err != nil {
		return fmt.Errorf("the Matter node has not answered an earlier command: %w", err)
	}
	if !d.isRisky() {
		return nil
	}
	// What a late command opens is shut again, but nothing takes back an unlocking. A fan's start cannot be timed.
	if d.device.Off() == nil || b.cluster == mc.Fan {
		if _, err := conn.Read(ctx, b.node.ID, b.paths); err != nil {
			return fmt.Errorf("the Matter node does not answer: %w", err)
		}
	} else if err := conn.Ping(ctx); err != nil {
		return fmt.Errorf("the Matter server does not answer: %w", err)
	}
	return nil
}

// send sends each command only once the one before it has been accepted, so that nothing starts at an old setting.
func (d *driver) send(ctx context.Context, conn *mc.Conn, cmd devices.Command, commands []mc.Command) error {
	for i, command := range commands {
		err := ctx.Err()
		if err != nil {
			return talk.Partly(i > 0, talk.NotSent(err))
		}
		call, err := conn.Send(uint64(d.cfg.Node), command)
		if err == nil {
			d.noteSent(cmd)
			err = awaitAck(ctx, call, i == len(commands)-1)
		}
		if errors.Is(err, mc.ErrEnded) || errors.Is(err, mc.ErrNotPassedOn) {
			err = talk.NotSent(err)
		}
		if err != nil {
			return talk.Partly(i > 0, err)
		}
	}
	return nil
}

func awaitAck(ctx context.Context, call *mc.Call, isLast bool) error {
	if !isLast {
		return call.Wait(ctx)
	}
	brief, cancel := context.WithTimeout(ctx, ackWait)
	defer cancel()
	if err := call.Wait(brief); brief.Err() == nil {
		return err
	}
	return nil
}

func (d *driver) noteSent(cmd devices.Command) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.timer, d.timerSent = cmd.Timer, time.Now()
	d.answered, d.unboltedSince = time.Time{}, time.Time{}
	if speed := cmd.Set[devices.Speed]; !speed.IsZero() {
		d.speed = speed
	}
}

// rearm sets a valve's timer, which takes another Open. That goes only to one that has just been seen
// open, at the level that it has, and not when its timer may shut it first.
func (d *driver) rearm(ctx context.Context, conn *mc.Conn, b *binding, timer time.Duration) error {
	if b.cluster != mc.Valve || timer == 0 {
		return nil
	}
	if err := conn.AwaitTurn(ctx, b.node.ID, true); err != nil {
		return talk.NotSent(err)
	}
	began := time.Now()
	values, err := conn.Read(ctx, b.node.ID, b.paths)
	if err != nil {
		return talk.NotSent(err)
	}
	obs, err := b.observe(values)
	if open, _ := d.device.Running(obs.State); err != nil || !open || obs.Moving {
		return talk.NotSent(err)
	}
	left, counts := values.Number(b.path(mc.Valve, remainingDuration))
	if counts && talk.TooLateToRearm(time.Now().Add(time.Duration(left-1)*time.Second), time.Since(began)) {
		return nil
	}
	cmd := devices.Command{Set: devices.State{d.device.Kind.Power(): devices.Bool(true)}, Timer: timer}
	if timer > 0 {
		cmd.Timer = max(timer-time.Since(began), time.Second)
	}
	if level := percent(values, b.path(mc.Valve, valveLevel), 100); level.Number() > 0 {
		cmd.Set[devices.Position] = level
	}
	commands, _ := b.encode(cmd) // a valve refuses none
	commands[0].Timed = true
	return d.send(ctx, conn, cmd, commands)
}
