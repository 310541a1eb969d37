#!/bin/sh
# Installs or upgrades Grovewatch as a service: sudo systemd/install.sh
# With DESTDIR set, it only lays the files out under that folder, as for an image or a package.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
root=${DESTDIR:-}

if [ -z "$root" ]; then
    [ "$(id -u)" = 0 ] || { echo "install.sh: it needs root; run it with sudo" >&2; exit 2; }
    "${PYTHON:-python3}" -m venv /opt/grovewatch
    /opt/grovewatch/bin/pip install --upgrade "$here/.."
    ln -sf /opt/grovewatch/bin/grovewatch /usr/local/bin/grovewatch
fi

install -D -m 644 "$here/grovewatch.service" "$root/etc/systemd/system/grovewatch.service"
install -D -m 644 "$here/grovewatch.sysusers" "$root/etc/sysusers.d/grovewatch.conf"
install -D -m 644 "$here/70-grovewatch.rules" "$root/etc/udev/rules.d/70-grovewatch.rules"
settings=$root/etc/grovewatch/aircraft.toml
[ -e "$settings" ] || install -D -m 644 "$here/aircraft.toml" "$settings"

if [ -z "$root" ]; then
    systemd-sysusers /etc/sysusers.d/grovewatch.conf
    udevadm control --reload
    udevadm trigger --subsystem-match=tty
    systemctl daemon-reload
    systemctl enable grovewatch.service
fi

echo "Next: edit $settings, then run \`sudo grovewatch calibrate --settings $settings\`."
