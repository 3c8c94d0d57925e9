#!/usr/bin/env perl
# Usage: abi_layout.pl INCLUDE-FOLDER
# Writes a C program that prints what the installed headers compile into programs and plug-ins:
# each structure's size, each member's offset and size, and each enumerator and numeric constant.
use strict;
use warnings;

my $folder = shift or die "Usage: abi_layout.pl INCLUDE-FOLDER\n";
chdir $folder or die "abi_layout.pl: cannot enter $folder: $!\n";
my @headers = (qw(shmem.h shmemx.h), sort(glob 'tessera/*.h'), sort glob 'tessera/{{ext,framework}/*.h,api/view*.h}');
my $text = do { local (@ARGV, $/) = @headers; join '', <> };
$text =~ s{/\*.*?\*/|\\\n}{}gs;

print "#include <$_>\n" for 'stdio.h', @headers;
print "int main(void)\n{\n";

sub show {
    my ($name, @values) = @_;
    printf qq(printf("%s%s\\n", %s);\n), $name, ' %lld' x @values,
      join ', ', map { "(long long)($_)" } @values;
}

while ($text =~ /^(?:typedef )?(struct|union|enum) (\w*) ?\{(.*?)^\} ?(\w*);/gms) {
    my ($kind, $body, $type) = ($1, $3, $4 || $2 && "$1 $2");
    show("sizeof($type)", "sizeof($type)") if $type;
    if ($kind eq 'enum') {
        show($_, $_) for $body =~ /^\s*(\w+)/gm;
        next;
    }
    $body =~ s/\(\*(\w+)\)\(.*?\);/$1;/gs;    # a function pointer
    $body =~ s/\[.*?\]//g;
    show("$type.$_", "offsetof($type, $_)", "sizeof((($type *)0)->$_)") for $body =~ /(\w+)[,;]/g;
}

# Strings and attributes have no number, and the release's own version is meant to change.
while ($text =~ /^#define ((?:_?SHMEMX?|TSR)_\w+) +(?!"|__|\w+_STRING)\S/gm) {
    show($1, $1);
}
print "return 0;\n}\n";
