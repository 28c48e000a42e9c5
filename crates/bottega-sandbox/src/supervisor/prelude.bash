# The first input of every shell. Descriptors: 0 is the supervisor's socket, 250 the script,
# 251 and 252 the output, 253 the saved state.

__bottega_save() {
  { builtin declare -p; builtin declare -f; builtin printf 'builtin cd -- %q\n' "$PWD"; } >|/dev/fd/253
}

# Follows each command, whose number is $1. The options that a script sets for its own sake end
# with it. A shell that has lost a descriptor exits, and the next one starts whole.
__bottega_finish() {
  builtin local __bottega_status=$?
  builtin set +aeuvx +o pipefail
  __bottega_save && builtin : <&250 >&251 >&252 &&
    builtin echo "$1 $__bottega_status" >&0 || builtin exit "$__bottega_status"
}

readonly -f __bottega_save __bottega_finish
. /dev/fd/253
trap '{ builtin set +euvx; __bottega_save; } 2>/dev/null' EXIT
