package simulators

// Click is one press of a button by a hand, such as devices.PressSingle. It leaves no state.
func (b *Body) Click(press string) {
	b.change(ByHand, func() News {
		b.clicking, b.lastClick = press, press
		return Clicked
	})
}

// LastClick is the latest press, or "" if there was none.
func (b *Body) LastClick() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.lastClick
}
