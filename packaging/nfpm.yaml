# `make dist` sets the variables.
name: readback
version: ${VERSION}
version_schema: none
arch: ${DEB_ARCH}
section: net
priority: optional
maintainer: The Readback authors
license: MIT
description: |-
  Home gateway that reads every device back
  Switches lights, valves and motors over MQTT, GPIO and HomeKit, and reports
  a write as done only when the device has confirmed it.
depends: [passwd]
recommends: [ca-certificates]
contents:
  - {src: "${BINARY}", dst: /usr/bin/gateway, expand: true, file_info: {mode: 0755}}
  - {src: packaging/readback.service, dst: /usr/lib/systemd/system/readback.service, file_info: {mode: 0644}}
  - {src: packaging/60-readback.rules, dst: /usr/lib/udev/rules.d/60-readback.rules, file_info: {mode: 0644}}
  - src: packaging/gateway.yaml
    dst: /etc/readback/gateway.yaml
    type: config|noreplace
    file_info: {mode: 0640, group: readback}
  - src: packaging/env
    dst: /etc/readback/env
    type: config|noreplace
    file_info: {mode: 0640, group: readback}
  - {src: docs/*.md, dst: /usr/share/doc/readback/, file_info: {mode: 0644}}
  - {src: docs/guides/*.md, dst: /usr/share/doc/readback/guides/, file_info: {mode: 0644}}
  - {src: LICENSE, dst: /usr/share/doc/readback/copyright, file_info: {mode: 0644}}
scripts:
  preinstall: packaging/debian/preinst
  postinstall: packaging/debian/postinst
  preremove: packaging/debian/prerm
  postremove: packaging/debian/postrm
