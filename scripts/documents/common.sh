# shellcheck shell=bash
# What the scripts of the document tool share. Source it; it moves to the top of the checkout.

# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../common.sh"

# Other programs, which must be able to open what the tool writes.
need_other_readers() {
    need_basics
    need qpdf 'has qpdf' \
        libreoffice-calc 'test -e /usr/lib/libreoffice/program/scalc || has localc' \
        libreoffice-writer 'test -e /usr/lib/libreoffice/program/swriter || has lowriter' \
        libreoffice-impress 'test -e /usr/lib/libreoffice/program/simpress || has loimpress'
}

# Runs pytest against the debug build, or against TESTED_BOTTEGA_DOCS if that is set.
run_pytest() {
    need_other_readers
    if [[ -z ${TESTED_BOTTEGA_DOCS:-} ]]; then
        # The same targets as scripts/test builds, so that nothing is compiled twice.
        cargo build --workspace --all-targets --locked
    fi
    local python
    python=$(python_environment -r tests/requirements-documents.txt)
    TESTED_BOTTEGA_DOCS=${TESTED_BOTTEGA_DOCS:-$CARGO_TARGET_DIR/debug/bottega-docs} \
        "$python/bin/pytest" -c tests/documents/pytest.ini "$@"
}
