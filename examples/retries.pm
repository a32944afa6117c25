// A message is sent until it arrives, at most N times.
dtmc

const double p;
const int N;

module sender
  tries : [0..N] init 0;
  sent : bool init false;

  [try] !sent & tries < N -> p : (sent'=true) + 1-p : (tries'=tries+1);
endmodule

label "sent" = sent;

rewards "attempts"
  [try] true : 1;
endrewards
