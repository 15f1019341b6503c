# shellcheck shell=bash disable=SC2034
# The Debian 12 packages that each job needs, and how they get installed.

BUILD_PACKAGES=(
  clang-19 lld-19 cmake ninja-build pkg-config protobuf-compiler protobuf-compiler-grpc tzdata
  libabsl-dev libcli11-dev libgrpc++-dev libisal-dev libpcre2-dev libprotobuf-dev libsimdjson-dev
  libspdlog-dev libsqlite3-dev libssl-dev libsystemd-dev libutf8proc-dev libyaml-cpp-dev
  libprotozero-dev libvectorscan-dev libzstd-dev prometheus-cpp-dev zlib1g-dev
  libcivetweb-dev libfontconfig-dev libfreetype-dev libimgui-dev libsdl2-dev libstb-dev libx11-dev
  fonts-dejavu-core fonts-inter fonts-noto-cjk fonts-symbola
  libbenchmark-dev libclang-rt-19-dev libgmock-dev libgtest-dev
)
LINT_PACKAGES=(clang-format-19 clang-tidy-19 flake8 mypy shellcheck)
TEST_PACKAGES=(chromium chromium-driver openssl python3 x11-apps xclip xdotool xvfb)
PACKAGING_PACKAGES=(build-essential debhelper help2man lintian)
DEPLOY_TEST_PACKAGES=(
  acl busybox-static clickhouse-client clickhouse-server curl iproute2 munge openssh-server openssl
  prometheus slurm-client slurmctld slurmd strace systemd
)

install_missing() {
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian; make sure that the equivalents of these exist: ${missing[*]}" >&2
    return 0
  fi
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}
