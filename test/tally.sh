#!/usr/bin/env bash
# Usage: test/tally.sh BUILD [MAKE-ARGUMENTS...]
# Runs `make check` in BUILD. Prints each failure and skip as it comes and a line for each script,
# and ends with "N passed, N failed, N skipped".
set -u
cd "$1" || exit 1
shift

{ make check AM_COLOR_TESTS=no "$@" 2>&1; echo "make ended with $?"; } | tee check.log | perl -ne '
    BEGIN { $| = 1 }
    if (my ($result, $script) = /^(PASS|FAIL|SKIP|XFAIL|XPASS|ERROR): (\S+\.test)/) {
        next if $in_summary;
        print "$script\n" unless $seen{$script}++;
        print "    $_" unless $result eq "PASS";
        my $kind = $result eq "PASS" ? "passed" : $result =~ /SKIP|XFAIL/ ? "skipped" : "failed";
        $count{$kind}++;
        $failing{$script} = 1 if $kind eq "failed";
    }
    $in_summary ||= /^Testsuite summary/;
    $status = $1 if /^make ended with (\d+)/;
    END {
        for my $log (map { s/\.test$/.log/r } sort keys %failing) {
            print "\n== $ENV{PWD}/$log\n";
            system "sh", "-c", q(grep -Ev "^(ok|PASS:) " "$0" | head -n 100), $log;
        }
        # Make can fail before any test does, and a run with no test proves nothing.
        if (!$count{failed} && ($status ne "0" || !$count{passed})) {
            system qw(tail -n 30 check.log);
            $count{failed} = 1;
        }
        printf "%d passed, %d failed, %d skipped\n", map { $_ // 0 } @count{qw(passed failed skipped)};
        $? = $count{failed} ? 1 : 0;
    }'
