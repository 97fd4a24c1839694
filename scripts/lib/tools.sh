# shellcheck shell=bash
# Installs pinned programs, once, into a cache that every checkout and stack shares.
#
#   prefix=$(conda_install shellcheck shellcheck=0.11.0)
#   "$prefix/bin/shellcheck" --version

# Callers capture these functions' output, and a failed step must still stop them.
shopt -s inherit_errexit

tools_dir=$(realpath -m "${BRAID_TOOLS_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/braid}")

# conda_install NAME PACKAGE=VERSION...: prints a prefix that holds these conda-forge packages.
conda_install() {
  local name=$1
  shift
  install_once "$name" "$*" conda_create "$@"
}

# install_once NAME RECIPE FUNCTION [ARG...]: prints a folder filled by `FUNCTION FOLDER ARG...`.
#
# A changed RECIPE gets a new folder. Conda prefixes cannot be renamed into place, so a marker
# written last tells a finished install from an interrupted one.
install_once() {
  local name=$1 recipe=$2 fill=$3 prefix
  shift 3
  prefix=$tools_dir/$name-$(sha256sum <<<"$recipe" | cut -c1-12)
  if [[ ! -e $prefix/.installed ]]; then
    mkdir -p "$tools_dir"
    (
      flock 9
      [[ ! -e $prefix/.installed ]] || exit 0
      say "installing $name in $prefix"
      rm -rf "$prefix"
      "$fill" "$prefix" "$@" >&2 || die "could not install $name"
      touch "$prefix/.installed"
    ) 9>"$prefix.lock" || return
  fi
  echo "$prefix"
}

conda_create() {
  local prefix=$1 conda
  shift
  conda=$(type -P micromamba || type -P mamba || type -P conda) ||
    die "micromamba, mamba or conda must be on PATH. micromamba is one file and needs no root:" \
      "https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"
  # Installs take turns because they share one package cache.
  flock "$tools_dir/conda.lock" \
    "$conda" create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$@"
}

# java_build PREFIX FOLDER [MAVEN_ARG...]: fetches the jars of the folder's pom.xml, and compiles its
# sources. The class path is then PREFIX:PREFIX/target/lib/*.
java_build() {
  local prefix=$1 folder=$2
  shift 2
  hash javac mvn || die "${folder##*/} needs JDK 25 and Maven 3.10 on PATH"
  mkdir -p "$prefix" &&
    cp "$folder"/* "$prefix" &&
    mvn --quiet --batch-mode --file "$prefix/pom.xml" "$@" dependency:copy-dependencies &&
    javac --release 25 -proc:none -Xlint:all,-path,-classfile -Werror \
      -cp "$prefix/target/lib/*" -d "$prefix" "$prefix"/*.java
}

# java_install FOLDER: prints the class path of that program.
java_install() {
  local prefix
  prefix=$(install_once "${1##*/}" "$(cat "$1"/*)" java_build "$1") || return
  echo "$prefix:$prefix/target/lib/*"
}

say() {
  echo "${0##*/}: $*" >&2
}

die() {
  say "$@"
  exit 1
}
