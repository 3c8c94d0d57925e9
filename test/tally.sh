#!/usr/bin/env bash
# Usage: test/tally.sh BUILD [MAKE-ARGUMENTS...]
# Runs `make check` in BUILD, TEST_JOBS scripts at a time. As each ends, prints what it took and its
# failures and skips. The last line is "N passed, N failed, N skipped".
set -u
cd "$1" || exit 1
shift

# Jobs bind their PEs to the first cores, so a large machine gains little from more.
jobs=${TEST_JOBS:-$(($(nproc) < 4 ? $(nproc) : 4))}

{
    make -j"$jobs" --output-sync=target check AM_COLOR_TESTS=no "$@" 2>&1
    echo "make ended with $?"
} | tee check.log | perl -ne '
    sub took {
        open my $log, "<", $_[0] =~ s/\.test$/.log/r or return "";
        return (map { /^# (took \d+ s.*)/ } <$log>)[-1] // "";
    }
    BEGIN { $| = 1 }
    if (my ($result, $script) = /^(PASS|FAIL|SKIP|XFAIL|XPASS|ERROR): (\S+\.test)/) {
        next if $in_summary;
        printf "%-40s %s\n", $script, took($script) unless $seen{$script}++;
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
