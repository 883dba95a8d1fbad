-- RUN: %like-gnatmake %s -I%S/Inputs
with Ada.Command_Line;
with Log.Child;

procedure Elaboration is
begin
   Ada.Command_Line.Set_Exit_Status
     (Ada.Command_Line.Exit_Status (Log.Note ("main" & Log.Child.Table (102)'Image) - 100));
end Elaboration;
