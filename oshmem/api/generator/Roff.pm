# Turns the manual's markup (see ../README.md) into man macros.
package Roff;
use strict;
use warnings;
use Model;

sub escape { $_[0] =~ s/\\/\\e/gr =~ s/^([.'])/\\&$1/gmr }
sub code   { escape($_[0]) =~ s/-/\\-/gr }

sub head {
    my ($page, $names, $summary) = @_;
    return qq{.\\" $NOTICE\n.TH \U$page\E 3 "" Tessera "OpenSHMEM Routines"\n.nh\n.ad l\n}
      . ".SH NAME\n$names \\- $summary\n";
}

# Returns headings and texts in turn. What comes before the first heading is the description.
sub sections {
    return ('DESCRIPTION', split /^# (.+)\n/m, $_[0]);
}

sub prototypes {
    my $text = ".nf\n";
    for my $prototype (@_) {
        # Two control characters bracket the names that are to be italic.
        my $marked = $prototype =~ s/(\w+)(?=[,)])(?<!void)/\0$1\x01/gr;
        my ($line, @params) = split /(?<=,) /, "$marked;";
        my @lines = ($line);
        for my $param (@params) {
            if (length("$lines[-1] $param" =~ tr/\0\1//dr) <= 71) { $lines[-1] .= " $param" }
            else                                                  { push @lines, "        $param" }
        }
        $text .= '\fB' . s/\0/\\fI/gr =~ s/\x01/\\fB/gr . "\\fR\n" for @lines;
    }
    return "$text.fi\n";
}

# `words` are italic if they are parameters, and otherwise bold, as are references to pages.
sub inline {
    my ($text, $italic) = @_;
    $text = escape($text =~ s/^\s+//gmr =~ s/\s+\z//r);
    $text =~ s{`([^`]+)`}{($italic->{$1} ? '\fI' : '\fB') . $1 =~ s/-/\\-/gr . '\fR'}ge;
    $text =~ s/([\w+]+)\(([1-8])\)/\\fB$1\\fR($2)/g;
    return "$text\n";
}

sub section {
    my ($heading, $text, @params) = @_;
    my %italic = map { $_ => 1 } @params;
    my $roff = ".SH $heading\n";
    my $break = '';
    for (grep { /\S/ } split /\n\n+|^(?=- )/m, $text) {
        s/\A\n+//;
        if (/\A {4}/) {
            $roff .= "$break.RS 4\n.EX\n" . code(s/^ {4}//gmr =~ s/\s+\z//r) . "\n.EE\n.RE\n.nh\n";
        } elsif (my ($tag, $rest) = /\A- (.+?): (.*)/s) {
            $roff .= ".TP\n" . inline($tag =~ /\(/ ? $tag : "`$tag`", \%italic)
              . inline($rest, \%italic);
        } else {
            $roff .= $break . inline($_, \%italic);
        }
        $break = ".PP\n";
    }
    return $roff;
}

1;
