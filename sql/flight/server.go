// Package flight serves a warehouse over Arrow Flight SQL.
package flight

import (
	"context"
	"errors"
	"net"
	"time"

	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"golang.org/x/net/netutil"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/status"

	"github.com/tarnlake/tarn/internal/fault"
	"github.com/tarnlake/tarn/lake/catalog"
	"github.com/tarnlake/tarn/sql"
	"github.com/tarnlake/tarn/sql/serving"
)

const (
	// idleConnection is short because a session outlives its connection, and clients connect again unnoticed.
	idleConnection = time.Minute
	callsAtOnce    = 64
	writeBytes     = 256 << 10
)

// Server is a [serving.Server].
type Server struct {
	grpc    *grpc.Server
	clients *clients
}

// handler answers Flight SQL's calls.
type handler struct {
	flightsql.BaseServer
	config *serving.Config
}

// New returns a server that is not listening yet.
func New(config *serving.Config) *Server {
	s := &Server{clients: &clients{config: config, byToken: map[string]*client{}}}
	login := flight.CreateServerBasicAuthMiddleware(s.clients)
	options := []grpc.ServerOption{
		grpc.ChainUnaryInterceptor(guardCall, login.Unary), grpc.ChainStreamInterceptor(guardStream, login.Stream),
		grpc.MaxRecvMsgSize(config.PacketBytes), grpc.MaxConcurrentStreams(callsAtOnce), grpc.ConnectionTimeout(config.LoginTime),
		grpc.KeepaliveParams(keepalive.ServerParameters{MaxConnectionIdle: idleConnection, Time: config.DeliveryTime}),
		grpc.WriteBufferSize(writeBytes), grpc.WaitForHandlers(true),
	}
	if config.TLS != nil {
		options = append(options, grpc.Creds(credentials.NewTLS(config.TLS)))
	}
	h := &handler{config: config}
	h.Alloc = memory.DefaultAllocator
	h.describeServer()
	s.grpc = grpc.NewServer(options...)
	flight.RegisterFlightServiceServer(s.grpc, flightsql.NewFlightServer(h))
	return s
}

// Serve returns nil after [Server.Shutdown].
func (s *Server) Serve(listener net.Listener) error {
	err := s.grpc.Serve(netutil.LimitListener(listener, s.clients.config.Connections))
	if errors.Is(err, grpc.ErrServerStopped) {
		return nil
	}
	return err
}

// Shutdown waits for the running calls until ctx ends, and then cancels them.
func (s *Server) Shutdown(ctx context.Context) error {
	defer s.clients.closeAll()
	stop := context.AfterFunc(ctx, s.grpc.Stop)
	if s.grpc.GracefulStop(); stop() {
		return nil
	}
	return ctx.Err()
}

func guardCall(ctx context.Context, request any, _ *grpc.UnaryServerInfo, next grpc.UnaryHandler) (reply any, err error) {
	defer func() { err = withStatus(err) }()
	defer fault.Recover(&err)
	return next(ctx, request)
}

func guardStream(server any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, next grpc.StreamHandler) (err error) {
	defer func() { err = withStatus(err) }()
	defer fault.Recover(&err)
	return next(server, stream)
}

var statusCodes = []struct {
	err  error
	code codes.Code
}{
	{sql.ErrReadOnly, codes.PermissionDenied}, {sql.ErrKilled, codes.Canceled}, {context.Canceled, codes.Canceled},
	{sql.ErrTimeout, codes.DeadlineExceeded}, {context.DeadlineExceeded, codes.DeadlineExceeded},
	{catalog.ErrMissing, codes.NotFound}, {catalog.ErrExists, codes.AlreadyExists}, {errors.ErrUnsupported, codes.Unimplemented},
}

func withStatus(err error) error {
	if _, has := status.FromError(err); has {
		return err
	}
	for _, known := range statusCodes {
		if errors.Is(err, known.err) {
			return status.Error(known.code, err.Error())
		}
	}
	return status.Error(codes.InvalidArgument, err.Error())
}
