package main

import (
	"cmp"
	"errors"
	"net/http"
	"strconv"

	"readback/agent"
	"readback/devices"
	"readback/internal/client"
	"readback/internal/config/yamlfile"
)

// exitCode as an error ends the command with that code, and prints nothing more.
type exitCode int

const (
	exitOK exitCode = iota
	exitError
	exitInvalid
	exitDenied
	exitFailed
	exitUnknown
	exitWaiting
	exitSuperseded
)

func (c exitCode) Error() string { return "exit code " + strconv.Itoa(int(c)) }

func codeOf(err error) exitCode {
	var code exitCode
	var refused *client.Error
	var problems yamlfile.Problems
	switch {
	case err == nil:
		return exitOK
	case errors.As(err, &code):
		return code
	case errors.As(err, &problems), errors.Is(err, devices.ErrInvalid), errors.Is(err, devices.ErrNotFound):
		return exitInvalid
	case !errors.As(err, &refused):
		return exitError
	}
	switch refused.Status {
	case http.StatusBadRequest, http.StatusNotFound, http.StatusRequestEntityTooLarge:
		return exitInvalid
	case http.StatusForbidden:
		return exitDenied
	}
	return exitError
}

// exitFor is nil for a write that went well.
func exitFor(outcome devices.Outcome) error {
	switch outcome {
	case devices.Verified, devices.Planned:
		return nil
	case devices.Denied:
		return exitDenied
	case devices.Failed:
		return exitFailed
	case devices.AwaitingApproval, devices.Pending:
		return exitWaiting
	case devices.Superseded:
		return exitSuperseded
	}
	return exitUnknown
}

// isExitCode reports whether there is no error to print.
func isExitCode(err error) bool {
	var code exitCode
	return err == nil || errors.As(err, &code)
}

// exitForTask is nil for a task that did or answered what was asked.
func exitForTask(result agent.Result) error {
	switch result.Outcome {
	case agent.Done, agent.Answered, agent.Planned, agent.Scheduled:
		return nil
	case agent.AwaitingApproval, agent.Question:
		return exitWaiting
	case agent.Declined:
		return exitInvalid
	}
	if len(result.Writes) == 0 {
		return exitUnknown
	}
	return cmp.Or[error](exitFor(devices.Worst(result.Writes)), exitFailed)
}
