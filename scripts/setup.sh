#!/bin/sh
# The Makefile's set-up. It says what it installs, and installs nothing that is already there.
#   setup.sh environment DIR     a virtual environment, from a Python that cocotb can embed
#   setup.sh programs NAME...    programs from the system's packages
#   setup.sh current_verilator DIR a Verilator new enough for cocotb, if micromamba is here
set -eu

has() { command -v "$1" >/dev/null 2>&1; }

manager() {
    for name in apt-get dnf pacman brew; do
        if has $name; then echo $name; return; fi
    done
}

packages_for() {
    case "$(manager):$1" in
        brew:iverilog) echo icarus-verilog ;;
        apt-get:icebox_vlog) echo fpga-icestorm ;;
        *:icebox_vlog) echo icestorm ;;
        apt-get:avr-gcc) echo gcc-avr avr-libc ;;
        brew:avr-gcc) echo osx-cross/avr/avr-gcc ;;
        *:avr-gcc) echo avr-gcc avr-libc ;;
        dnf:g++) echo gcc-c++ ;;
        pacman:g++ | brew:g++) echo gcc ;;
        *) echo "$1" ;;
    esac
}

install() {
    as_root=
    if [ "$(id -u)" != 0 ] && [ "$(manager)" != brew ]; then as_root=sudo; fi
    if [ -z "$(manager)" ] || { [ -n "$as_root" ] && ! has sudo; }; then
        echo "Please install these system packages, and run make again: $*" >&2
        return 1
    fi
    echo "Installing system packages with ${as_root:+sudo }$(manager): $*"
    case "$(manager)" in
        apt-get)
            $as_root apt-get update -qq || true  # one dead source need not stop the others
            $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq \
                -o DPkg::Lock::Timeout=120 --no-install-recommends "$@" >/dev/null ;;
        dnf) $as_root dnf install -y -q "$@" ;;
        pacman) $as_root pacman -S --noconfirm --needed "$@" ;;
        brew) brew install "$@" ;;
    esac
}

programs() {
    missing=
    for program; do
        has "$program" || missing="$missing $(packages_for "$program")"
        if [ "$(manager):$program" = apt-get:icebox_vlog ]; then  # icetime's data is packaged apart
            dpkg -s fpga-icestorm-chipdb >/dev/null 2>&1 || missing="$missing fpga-icestorm-chipdb"
        fi
        if [ "$(manager):$program" = apt-get:avr-gcc ]; then  # for the example sketch
            dpkg -s arduino-core-avr >/dev/null 2>&1 || missing="$missing arduino-core-avr"
        fi
    done
    [ -z "$missing" ] || install $missing
}

environment() {
    version=$(cat .python-version)
    python=${PYTHON:-python$version}
    if ! "$python" --version >/dev/null 2>&1; then
        echo "lutwise needs Python $version. Install it, or name it with make PYTHON=..." >&2
        return 1
    fi
    # Debian and Ubuntu leave venv, and the shared library that cocotb loads, to other packages.
    if has apt-get && [ "$("$python" -c 'import sys; print(sys.base_prefix)')" = /usr ]; then
        name=$("$python" -c 'import sys; print("python%d.%d" % sys.version_info[:2])')
        dpkg -s "$name-venv" "lib$name" >/dev/null 2>&1 || install "$name-venv" "lib$name" || true
    fi
    echo "Making a virtual environment in $1, with $("$python" --version)."
    "$python" -m venv "$1"
}

current_verilator() {
    has micromamba || return 0
    usable='from lutwise.sim_tests.harness.runner import *; exit(verilator_version() < OLDEST_VERILATOR)'
    "$1/bin/python" -c "$usable" && return
    echo "Installing Verilator from conda-forge in $1/verilator."
    home="$PWD/$1/verilator"
    if micromamba create -y -q -p "$home" -c conda-forge --override-channels verilator >/dev/null
    then  # it brings its own compiler, make and Python, which only it should see
        mkdir -p "$1/wrappers"
        printf '#!/bin/sh\nPATH="%s/bin:$PATH" exec verilator "$@"\n' "$home" >"$1/wrappers/verilator"
        chmod +x "$1/wrappers/verilator"
    else
        echo "That failed, so long simulations will run in Icarus, more slowly."
    fi
}

"$@"
