# What a routine may be, and what its parameters may be for. Tools are generated from these facts,
# never from how a routine or a parameter is spelt.
package Kinds;
use strict;
use warnings;

my $POINTER = qr/\*$/;
my $WRITTEN = qr/^(?!const ).*\*$/;
my $NUMBER  = qr/^(int|size_t|ptrdiff_t)$/;

# Each role's C types. Counts and strides are in elements.
my %ROLES = (
    remote_dest      => $WRITTEN,    # symmetric, and written on the target PE
    remote_source    => $POINTER,    # symmetric, and read on the target PE
    local_dest       => $WRITTEN,    # any memory of the caller's, written
    local_source     => $POINTER,    # the same, read
    symmetric_dest   => $WRITTEN,    # a collective's: written on each member
    symmetric_source => $POINTER,    # the same, read
    signal           => $WRITTEN,    # a word on the target PE that is updated after the data
    watched          => $POINTER,    # the caller's symmetric variables that others update
    mask             => $POINTER,    # which of those to leave out
    offsets          => $POINTER,    # for each member, where its block begins, in bytes
    sizes            => $POINTER,    # for each member, the bytes that are sent to it
    indices          => $WRITTEN,    # which of those meet the condition
    lock             => $WRITTEN,
    allocation       => $POINTER,    # a block of the symmetric heap
    address          => $POINTER,    # asked about, and not accessed
    result           => $WRITTEN,    # a local answer

    count         => $NUMBER,        # of elements, or of blocks if there is a `block`
    block         => $NUMBER,        # elements in each block
    bytes         => $NUMBER,
    alignment     => $NUMBER,
    dest_stride   => $NUMBER,
    source_stride => $NUMBER,
    value         => qr/^(TYPE|uint64_t)$/,    # what is stored or combined
    compare       => qr/TYPE|uint64_t/,        # what memory is compared with
    agreed        => $NUMBER,                  # any other number that is equal on all members
    option        => qr/./,                    # any other input

    pe          => qr/^int$/,                  # the target, in the numbers of the context or team
    root        => qr/^int$/,
    pe_list     => qr/^const int \*$/,
    context     => qr/^shmem_ctx_t$/,
    new_context => qr/^shmem_ctx_t \*$/,
    team        => qr/^shmem_team_t$/,
    other_team  => qr/^shmem_team_t$/,
    new_team    => qr/^shmem_team_t \*$/,
    old_team    => qr/^shmem_team_t \*$/,     # destroyed, and then set to invalid
    request     => qr/^shmemx_request_handle_t$/,
    new_request => qr/^shmemx_request_handle_t \*$/,
    token       => qr/^shmemx_am_token_t$/,    # the message that is answered

    set_start  => qr/^int$/,                   # an active set, and its pSync and pWrk
    set_stride => qr/^int$/,
    set_size   => qr/^int$/,
    set_sync   => $WRITTEN,
    set_work   => $WRITTEN,

    arrays       => $WRITTEN,                  # a record exchange's
    array_count  => $NUMBER,
    record_count => $WRITTEN,
    pe_offset    => $NUMBER,                   # where a record holds its destination
    pe_stride    => $NUMBER,                   # of a pe_list, in bytes
);

my $SET     = 'set_start,set_stride,set_size,set_sync';
my $MEMBERS = "team|$SET";
my $BUFFERS = 'symmetric_dest symmetric_source count';
my $STRIDED = 'dest_stride source_stride count block? pe';
my $WATCH   = 'watched count? mask? indices? option? compare?';

# The roles of each kind. "a,b" come together, "a|b" is one of the two, "a?" may be absent, and
# "a+" may be repeated; "a*" is both of the last.
my %KINDS = (
    init        => 'option? result?',
    finalize    => '',
    global_exit => 'option',
    pcontrol    => 'option',
    nothing     => 'address?',
    query       => 'result* address? pe?',    # open to any thread at any time
    lookup      => 'team? other_team? context? address? pe? option? result?',

    put         => 'remote_dest local_source count pe signal,value? option? new_request?',
    get         => 'local_dest remote_source count pe new_request?',
    put_value   => 'remote_dest value pe',
    get_value   => 'remote_source pe',
    put_strided => "remote_dest local_source $STRIDED",
    get_strided => "local_dest remote_source $STRIDED",
    atomic      => 'remote_dest|remote_source pe value? compare? local_dest?',
    signal      => 'signal value pe',

    fence        => '',
    quiet        => 'pe_list,count?',
    wait         => $WATCH,
    test         => $WATCH,
    wait_request => 'request',
    test_request => 'request result',
    set_lock     => 'lock',
    test_lock    => 'lock',
    clear_lock   => 'lock',

    barrier   => "$SET?",    # with no members, the world
    sync      => "$MEMBERS? new_request?",
    broadcast => "$MEMBERS $BUFFERS root new_request?",
    collect   => "$MEMBERS $BUFFERS",
    fcollect  => "$MEMBERS $BUFFERS new_request?",
    alltoall  => "$MEMBERS $BUFFERS dest_stride,source_stride? new_request?",
    reduce    => "$MEMBERS,set_work $BUFFERS new_request?",
    scan      => "team $BUFFERS",
    exchange  => 'team arrays array_count record_count pe_offset|pe_list,pe_stride option',
    alltoallv => "$MEMBERS symmetric_dest symmetric_source offsets+ sizes result option?",
    alltoall_counted => 'symmetric_dest symmetric_source bytes signal',

    malloc  => 'bytes option?',
    calloc  => 'count bytes',
    align   => 'alignment bytes',
    realloc => 'allocation bytes',
    free    => 'allocation',

    team_split_strided => 'team agreed+ option+ new_team',
    team_split_2d      => 'team agreed option+ new_team+',
    team_split_color   => 'team option+ new_team',
    team_create        => 'team? agreed+ new_team',    # only the new members need call
    team_destroy       => 'team|old_team',
    ctx_create         => 'team? option new_context',
    ctx_destroy        => 'context',
    session            => 'context option*',

    am_attach  => 'agreed option',
    am_detach  => 'option',
    am_send    => 'pe|token option local_source bytes',
    am_quiet   => '',
    am_poll    => '',
    mutex_lock => 'lock',
    mutex      => 'lock',    # the rest of a local mutex's routines, which never wait
);

# Dies unless a group of routines has a kind, and its parameters the roles of that kind.
sub verify {
    my ($group) = @_;
    my $kind = $group->{kind} // die "its form has no kind\n";
    my $terms = $KINDS{$kind} // die "unknown kind '$kind'\n";
    my %left;
    for my $param (grep { $_->{type} ne '...' } @{ $group->{params} }) {
        my $role = $param->{role} // die "parameter $param->{name} has no role\n";
        my $types = $ROLES{$role} // die "parameter $param->{name} has the unknown role '$role'\n";
        $param->{type} =~ $types or die "the role '$role' does not suit $param->{name}'s type\n";
        $left{$role}++;
    }
    my $makes_request = $left{new_request};
    for my $term (split ' ', $terms) {
        my ($choices, $mark) = $term =~ /^(.*?)([?+*]?)$/;
        my ($used) = grep { grep { $left{$_} } @$_ } map { [split /,/] } split /\|/, $choices;
        $used || $mark =~ /[?*]/ or die "kind '$kind' needs the role '$choices'\n";
        for my $role (@{ $used // [] }) {
            my $uses = delete $left{$role} // die "kind '$kind' needs the role '$role' too\n";
            $uses == 1 || $mark =~ /[+*]/ or die "$uses parameters have the role '$role'\n";
        }
    }
    die "kind '$kind' has no use for the role '$_'\n" for sort keys %left;
    die "a reduction needs OP=\n" if $kind eq 'reduce' && !$group->{OP};
    die "an atomic needs OP=\n"   if $kind eq 'atomic' && !$group->{OP};
    die "a routine that makes a request is nonblocking\n"
      if $makes_request && !$group->{nonblocking};
}

# Makes a tool's table from pairs of "KIND..." and a value. Every kind must have a row.
sub table {
    my ($tool, @pairs) = @_;
    my %table;
    while (my ($kinds, $value) = splice @pairs, 0, 2) {
        for my $kind (split ' ', $kinds) {
            exists $KINDS{$kind} or die "$tool: unknown kind '$kind'\n";
            exists $table{$kind} and die "$tool: two rows for the kind '$kind'\n";
            $table{$kind} = $value;
        }
    }
    exists $table{$_} or die "$tool: no row for the kind '$_'\n" for sort keys %KINDS;
    return %table;
}

1;
