#!/usr/bin/env bash
# Installs the command, and imports the library, as a user would: from outside the
# checkout, first through a git URL and then through a module proxy. Both hold the
# working tree as it is now. Past the download of the dependencies, nothing is asked
# of the network.
set -euo pipefail
cd "$(dirname "$0")/.."

readonly root=$PWD owner=github.com/serac-go
readonly module=$owner/serac
readonly sample=testdata/sample/trips
modcache=$(go env GOMODCACHE)

go mod download
go mod graph >/dev/null # fetches the go.mod files that a dependent module reads

# Two runs would remove the module from under each other.
exec 9<"$modcache"
flock 9

work=$(mktemp -d)
version=

# forget removes this version, and the clone that it came from, from the module cache.
forget() {
  [[ -n $version ]] || return 0
  local unpacked=$modcache/$module@$version downloads=$modcache/cache/download/$module/@v info
  [[ ! -d $unpacked ]] || chmod -R u+w "$unpacked"
  rm -rf "$unpacked" "$downloads/$version".*
  [[ ! -f $downloads/list ]] || sed -i "/^$version\$/d" "$downloads/list"
  [[ -s $downloads/list ]] || rm -rf "$modcache/cache/download/$module"
  rmdir "$modcache/$owner" "$modcache/cache/download/$owner" 2>/dev/null || true
  for info in "$modcache"/cache/vcs/*.info; do
    if grep -qs "https://$module\$" "$info"; then
      rm -rf "${info%.info}" "${info%.info}".*
    fi
  done
}

# The log is mostly a list of the modules that were added.
touch "$work/log"
trap '[[ $? == 0 ]] || cat "$work/log" >&2; forget; rm -rf "$work"' EXIT

# Git reads no configuration but this, which allows it no network.
unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_CONFIG_COUNT GIT_ALLOW_PROTOCOL
export GIT_CONFIG_NOSYSTEM=1 GIT_CONFIG_GLOBAL=$work/gitconfig
git config --global protocol.allow never
git config --global protocol.file.allow always
git config --global "url.file://$work/serac.git.insteadOf" "https://$module"
git config --global user.name serac
git config --global user.email serac@example.com

# With a fixed date, the commit and so the version depend on the content alone.
export GIT_AUTHOR_DATE=2000-01-01T00:00:00Z GIT_COMMITTER_DATE=2000-01-01T00:00:00Z
git init --quiet --bare --initial-branch=main "$work/serac.git"
snapshot=(git --git-dir="$work/serac.git" --work-tree="$root")
"${snapshot[@]}" add --all
"${snapshot[@]}" commit --quiet --message "The working tree"
commit=$("${snapshot[@]}" rev-parse HEAD)
version=v0.0.0-20000101000000-${commit:0:12}

# The module cache is the proxy for the dependencies, whose sums are checked already.
PATH=$(go env GOROOT)/bin:$PATH
export GOPROXY=file://$modcache/cache/download GOSUMDB=off GOTOOLCHAIN=local GOWORK=off

expect() {
  [[ $2 == "$3" ]] && return
  printf '%s: got\n%s\nwant\n%s\n' "$1" "$2" "$3" >&2
  exit 1
}

# Spark's answer to "fare > 200".
readonly dear_trips="152 835 1025"

# check ROUTE QUERY installs and imports the module at a version query.
check() (
  mkdir -p "$work/$1/$sample"
  cd "$work/$1"
  cp -R "$root/$sample/." "$sample"

  GOBIN=$PWD/bin go install "$module/cmd/serac@$2"
  expect "serac version" "$(bin/serac version | cut -d' ' -f2)" "$version"
  ids=$(bin/serac scan "$sample" --relocate --select id --filter "fare > 200" --format csv)
  expect "serac scan" "$(tail -n +2 <<<"$ids" | sort -n | xargs)" "$dear_trips"

  cp "$root/examples/trips/main.go" .
  go mod init example.com/trips
  go get "$module/reader@$2"
  trips=$(go run .)
  expect "the library" "$(cut -d' ' -f1 <<<"$trips" | sort -n | xargs)" "$dear_trips"
) 2>"$work/log"

forget
GOPRIVATE=$owner GONOPROXY=$owner check git main
echo "$version installs through git, $SECONDS s in"

# The go command has made the module's zip from the repository, as a proxy would.
mkdir -p "$work/proxy/$module/@v"
cp "$modcache/cache/download/$module/@v/$version".{info,mod,zip} "$work/proxy/$module/@v"
echo "$version" >"$work/proxy/$module/@v/list"
forget
rm -rf "$work/serac.git"
GOPROXY=file://$work/proxy,$GOPROXY GONOPROXY=none check zip "$version"
echo "$version installs from its zip, $SECONDS s in"
