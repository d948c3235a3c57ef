# Drafted by owner, approved by owner.
steps: [{device: fan, set: {on: true}}]