package memory

import "testing"

func TestSharesLeaveRoomForEachOther(t *testing.T) {
	budget := NewBudget(1600)
	first, second, scan := budget.Share("first"), budget.Share("second"), budget.Account("the scan")
	var held [2]int64
	if first.Resize(&held[0], 800); first.Crowded() || second.Room() != 400 {
		t.Fatalf("the rooms are %d and %d", first.Room(), second.Room())
	}
	second.Resize(&held[1], 100)
	if err := scan.Hold(1600); err != nil {
		t.Fatal("what can spill made an account fail:", err)
	}
	if !first.Crowded() || second.Crowded() {
		t.Fatalf("the guaranteed rooms are %d and %d", first.Room(), second.Room())
	}
	first.Release()
	second.Release()
	if scan.Release(); budget.Used() != 0 || budget.holders.Load() != 0 {
		t.Fatalf("%d holders still have %d bytes", budget.holders.Load(), budget.Used())
	}
}

func TestRunningQueriesShareTheLargestLimit(t *testing.T) {
	large, small := NewBudget(1600), NewBudget(1000)
	leaveLarge := large.Enter()
	defer small.Enter()()
	share := small.Share("small")
	large.Share("large").Resize(new(int64), 800)
	if share.Room() != 400 || InUse() != 800 {
		t.Errorf("the room is %d beside %d bytes", share.Room(), InUse())
	}
	if leaveLarge(); share.Room() != 500 || InUse() != 0 {
		t.Errorf("alone, the room is %d beside %d bytes", share.Room(), InUse())
	}
}
